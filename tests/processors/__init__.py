"""Every image processor of transformers, and the evaluation transforms of timm: `nox -s processors`."""
