"""`Strut.models`: list, fetch, choose and unload models."""

from strut.api.facade import Facade, blocking
from strut.service.requests import models


class Models(Facade):
    list = blocking(models.ListModels)
    pull = blocking(models.PullModel)
    use = blocking(models.UseModel)
    stop = blocking(models.StopModels)
    instead_of_download = blocking(models.ListLocalAlternatives)
