"""A fit in words, from the trace's group `fit`."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from cogloop.errors import list_names

MOST_SHOWN_SINGLY = 6


def fit_summary(trace: xr.DataTree) -> list[str]:
    fits = _fits(trace)
    if not fits:
        return []
    if len(fits) > MOST_SHOWN_SINGLY:
        return ["", *_many(trace.children["fit"].to_dataset(), fits)]
    return [
        line for title, fit in fits.items() for line in ("", *filter(None, [title]), *_one(fit))
    ]


def failed_fits(trace: xr.DataTree) -> list[str]:
    reasons = {
        title: str(fit.get("failure", xr.DataArray("")).item())
        for title, fit in _fits(trace).items()
    }
    return [f"the fit for {title}: {reason}" for title, reason in reasons.items() if reason]


def _fits(trace: xr.DataTree) -> dict[str, xr.Dataset]:
    if "fit" not in trace.children:
        return {}
    group = trace.children["fit"].to_dataset().load()
    dims = group["best_loss"].dims
    each = (
        group.isel(dict(zip(dims, place, strict=True)))
        for place in np.ndindex(group["best_loss"].shape)
    )
    return {", ".join(f"{dim} = {fit[dim].item()}" for dim in dims): fit for fit in each}


def _one(fit: xr.Dataset) -> Iterator[str]:
    if fit["best_loss"].isnull():
        yield "There is no fit."
        return
    tries = f", after {fit.sizes['evaluation']} evaluations" if fit.sizes.get("evaluation") else ""
    yield f"Best loss {float(fit['best_loss']):.5g}{_criteria(fit)}{tries}."
    keys = fit["best"].dropna("key")["key"].values.tolist()
    for key in keys:
        own = {
            name: each.item() for name, each in fit.sel(key=key).data_vars.items() if not each.dims
        }
        notes = []
        if own.get("at_bound"):
            notes.append("at its bound")
        if np.isfinite(own.get("low", np.nan)):
            notes.append(f"95% confidence interval {own['low']:.4g} to {own['high']:.4g}")
        if np.isfinite(own.get("standard_error", np.nan)):
            notes.append(f"standard error {own['standard_error']:.3g}")
        yield f"  {key:<{max(map(len, keys))}} {own['best']:>10.5g}   {'; '.join(notes)}".rstrip()
    if not fit.get("converged", True):
        yield (
            "The search has not converged, so these may not be the best values. Raise "
            "fit.evaluations."
        )
    if fit.get("jagged", False):
        yield "The loss is jagged, so it was searched by differential evolution."
    if not fit.get("restarts_agree", True):
        yield "The restarts do not agree: only one came this low, and more might find a better fit."


def _many(group: xr.Dataset, fits: dict[str, xr.Dataset]) -> Iterator[str]:
    dims = [str(dim) for dim in group["best_loss"].dims]
    people = ["participant"] if "participant" in dims else dims
    models = [dim for dim in dims if dim not in people]
    for place in np.ndindex(*(group.sizes[dim] for dim in models)):
        own = group.isel(dict(zip(models, place, strict=True)))
        title = "".join(f"{dim} = {own[dim].item()}: " for dim in models)
        sums = own[[name for name in ("best_loss", "aic", "bic") if name in own]].sum()
        yield (
            f"{title}{int(own['best_loss'].count())} fits. Summed loss "
            f"{float(sums['best_loss']):.6g}{_criteria(sums)}."
        )
        best = own["best"].dropna("key", how="all")
        for key in best["key"].values.tolist():
            low, median, high = best.sel(key=key).quantile([0.25, 0.5, 0.75]).values
            bound = int(own["at_bound"].sel(key=key).sum())
            yield (
                f"  {key:<{best['key'].str.len().max().item()}} median {median:.4g}, quartiles "
                f"{low:.4g} and {high:.4g}" + f"; at a bound in {bound}" * (bound > 0)
            )
    fitted = {title: fit for title, fit in fits.items() if fit["best_loss"].notnull()}
    if unconverged := [title for title, fit in fitted.items() if not fit["converged"]]:
        yield f"Not converged: {list_names(unconverged)}."
    if split := sum(not fit["restarts_agree"] for fit in fitted.values()):
        yield (
            f"In {split} fits the restarts do not agree, and more of them might find a better fit."
        )


def _criteria(fit: xr.Dataset) -> str:
    return "".join(
        f", {name.upper()} {float(fit[name]):.1f}" for name in ("aic", "bic") if name in fit
    )
