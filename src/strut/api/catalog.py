"""`Strut.catalog`: documents with their aspects and links."""

from strut.api.facade import Facade, blocking
from strut.service.requests import catalog


class CatalogApi(Facade):
    documents = blocking(catalog.ListDocuments)
    show = blocking(catalog.ShowDocument)
    links = blocking(catalog.ListLinks)
    link = blocking(catalog.AddLink)
    unlink = blocking(catalog.RemoveLink)
    count_links = blocking(catalog.CountLinks)
