"""A private setting of MindSpore's search for strategies, which programs import."""


def _set_multi_subgraphs(multi_subgraph: bool = True) -> None:
    """Has no effect, since it tunes only that search."""
