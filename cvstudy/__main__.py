"""`python -m cvstudy`."""

from cvstudy.cli import main

if __name__ == "__main__":
    main()
