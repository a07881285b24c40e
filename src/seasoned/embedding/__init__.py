"""Trained models inside optimization models. `seasoned` exports `embed`, `improve`, `optimize` and `verify`."""
