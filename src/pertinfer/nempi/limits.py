"""The sizes that NEMπ takes on. They are checked before anything is normalised or fitted."""

from typing import NamedTuple

from pertinfer.errors import InputError


class Limits(NamedTuple):
    source: str
    samples: int
    p_genes: int
    # Samples times P-genes: the size of Γ, of which memory holds several.
    entries: int

    def check(self, samples: int, p_genes: int) -> None:
        for size, limit, what, remedy in (
            (samples, self.samples, "samples or cells", "Fit on a subset, and predict the rest."),
            (p_genes, self.p_genes, "P-genes", _FEWER_GENES),
            (samples * p_genes, self.entries, "pairs of sample and P-gene", _FEWER_GENES),
        ):
            if size > limit:
                raise InputError(
                    f"NEMπ on {self.source} takes at most {limit:,} {what}, and these data have "
                    f"{size:,}. {remedy}"
                )


_FEWER_GENES = "Name fewer with --genes, such as the targets that `pertinfer screen` finds to act."
FROM_EXPRESSION = Limits("expression", 2_500_000, 2_500, 1_000_000_000)
FROM_LOG_ODDS = Limits("log odds", 2_500_000, 500, 100_000_000)
