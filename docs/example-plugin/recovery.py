"""Fit ALCOVE to error rates simulated from known parameters, by learners with other seeds."""

import tempfile
from pathlib import Path

import pandas as pd

import cogloop

TRUE = {
    "learner.specificity": 8.0,
    "learner.weight_rate": 0.05,
    "learner.attention_rate": 0.3,
    "probes.errors.rule.scale": 2.5,
}

simulated = cogloop.run("alcove/six-types", settings=TRUE, seeds=range(1000, 1100))
errors = simulated["errors"]["error"].mean("seed").to_series().rename_axis(["type", "block"])
with tempfile.TemporaryDirectory() as folder:
    errors.to_csv(path := Path(folder, "simulated.csv"))
    found = cogloop.fit("alcove/six-types", settings={"fit.objective.path": path}, seeds=20)["fit"]
restarts = found["restart_best"].to_pandas().assign(loss=found["restart_loss"].values)
print(pd.concat([pd.DataFrame(TRUE, index=["true"]), restarts.sort_values("loss")]).T.round(4))
