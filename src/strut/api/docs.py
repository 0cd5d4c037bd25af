"""`Strut.docs`: offline documentation."""

from strut.api.facade import Facade, blocking
from strut.service.requests import docsets


class DocsApi(Facade):
    add = blocking(docsets.AddDocset)
    remove = blocking(docsets.RemoveDocset)
    list = blocking(docsets.ListDocsets)
    has = blocking(docsets.HasDocset)
    search = blocking(docsets.SearchDocs)
    show = blocking(docsets.ShowDoc)
