"""Which pathways differ with a lesion, a clinical column or survival."""

from dataclasses import replace

import pandas as pd

from pertinfer.activity.associations import NOTHING_ASKED, Associations, associate
from pertinfer.io.samples.follow_up import follow_up
from pertinfer.io.tables.columns import named_column
from pertinfer.preprocess.stages import Stages
from pertinfer.settings import AssociationSettings


def is_asked(stages: Stages, asked: AssociationSettings) -> bool:
    """Also refuses a column that is absent, so that this can precede a long fit."""
    samples, genes = stages.cohort.samples, set(stages.cohort.labels["gene"])
    for name in (*asked.associate, *(one for one in stages.inputs.adjust_for if one not in genes)):
        named_column(samples, name)
    has_survival = follow_up(samples, asked.survival) is not None
    return bool(asked.genes or asked.associate or has_survival)


def associate_pathways(
    by_sample: pd.DataFrame, stages: Stages, asked: AssociationSettings
) -> Associations:
    """Test each pathway's mean IPA in `pathway_by_sample` against what is asked."""
    if not is_asked(stages, asked):
        return NOTHING_ASKED
    means = by_sample["mean_ipa"].astype(float).unstack("sample").rename(columns=str)
    means = means[by_sample.index.unique("sample").map(str)]
    inputs = stages.inputs
    expression = stages.cohort.expression_frame() if inputs.discrete else stages.normalised()[0]
    asked = replace(asked, genes=stages.current_names(asked.genes))
    return associate({"pathway": means}, stages.cohort, expression, asked, inputs.adjust_for)
