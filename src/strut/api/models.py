"""`Strut.models`: list, fetch and choose models."""

from strut.api.facade import Facade, blocking
from strut.service.requests import models


class Models(Facade):
    list = blocking(models.ListModels)
    pull = blocking(models.PullModel)
    use = blocking(models.UseModel)
    instead_of_download = blocking(models.ListLocalAlternatives)
