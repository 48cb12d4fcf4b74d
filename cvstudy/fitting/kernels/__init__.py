"""Compiled arithmetic on arrays, for the shortcuts and the learners. It knows no estimator."""

from cvstudy.fitting.kernels.notice import listen

listen()
