"""How the library refuses."""


class ModelError(ValueError):
    """A model or a clip that cannot be used. The message names the file and the cause."""
