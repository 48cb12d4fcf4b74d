"""scikit-learn's own scores on its bundled tables, beside cvstudy's drop-in function."""

import pandas as pd
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cvstudy


def bundled_scores() -> pd.DataFrame:
    iris, diabetes = load_iris(return_X_y=True), load_diabetes(return_X_y=True)
    first_rows = tuple(part[:100] for part in diabetes)
    plain, stratified = (cv(5, shuffle=True, random_state=42) for cv in (KFold, StratifiedKFold))
    logistic = LogisticRegression(max_iter=200)
    scaled = make_pipeline(StandardScaler(), logistic)
    cases = {
        "iris, logistic, 5-fold accuracy": (logistic, iris, plain, None),
        "iris, logistic, stratified 5-fold accuracy": (logistic, iris, stratified, None),
        "iris, logistic, leave-one-out accuracy": (logistic, iris, LeaveOneOut(), None),
        "iris, scaled logistic, stratified 5-fold accuracy": (scaled, iris, stratified, None),
        "diabetes, least squares, 5-fold R²": (LinearRegression(), diabetes, plain, None),
        "100 rows of diabetes, ridge, leave-one-out negated MSE": (
            *(Ridge(), first_rows, LeaveOneOut(), "neg_mean_squared_error"),
        ),
    }
    rows = [
        (
            name,
            *(
                f(model, *data, cv=cv, scoring=scoring).mean()
                for f in (cross_val_score, cvstudy.cross_val_score)
            ),
        )
        for name, (model, data, cv, scoring) in cases.items()
    ]
    return pd.DataFrame(rows, columns=["quantity", "known", "value"])
