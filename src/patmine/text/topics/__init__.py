"""Topics with phrases, on one sampler."""
