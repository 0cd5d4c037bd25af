"""`Strut.plans`: the plan library."""

from strut.api.facade import Facade, blocking
from strut.service.requests import plans
from strut.service.requests.runs import RunPlan


class Plans(Facade):
    list = blocking(plans.ListPlans)
    show = blocking(plans.ShowPlan)
    check = blocking(plans.CheckPlan)
    match = blocking(plans.MatchPlans)
    run = blocking(RunPlan)
    save = blocking(plans.SavePlan)
    delete = blocking(plans.DeletePlan)
