from pertinfer.io.screens.guides import guide_rows, labels_of


def guide_labels(guides, genes):
    """The labels that these names of guides give, by cell."""
    return labels_of(guide_rows(guides, genes, {}), "guide")
