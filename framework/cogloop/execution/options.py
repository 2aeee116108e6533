"""How a sweep is run."""

from cogloop.components.parameters import Spec, component, parameter
from cogloop.errors import InputError


@component
class Options(Spec):
    """The command line's flags. None of them changes what a run gives."""

    resume: bool = False
    overwrite: bool = False
    mix_versions: bool = False
    shrink: bool = False
    jobs: int | None = parameter(default=None, at_least=1, at_most=1024, help="local processes")
    scheduler: str | None = None
    checkpoint_every: float = parameter(default=60, at_least=0, help="seconds")

    def validate(self) -> None:
        if self.resume and self.overwrite:
            raise InputError("choose --resume or --overwrite, not both")
        if (self.mix_versions or self.shrink) and not self.resume:
            raise InputError("--mix-versions and --shrink go with --resume")
        if self.jobs and self.scheduler:
            raise InputError("choose --jobs or --scheduler, not both")
