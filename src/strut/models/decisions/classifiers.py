"""The decisions that Strut makes. Each returns a plain value, and the safe one if there is no answer."""

from collections.abc import Mapping

from strut.base.config.harness import Entry
from strut.journal import CallContext
from strut.models.decisions.decision_types import Decision, DecisionError, Question
from strut.models.decisions.gateway import DecisionGateway

MOST_DOMAINS = 4
DOMAIN_FLOOR = Entry("decisions.domain_floor", 0.15, within=(0.02, 0.9))
DOMAIN = Entry("decisions.domain", "Does the task need this: {description}?")
PLAIN_TASK = Entry(
    "decisions.plain_task",
    "it does not\nfix the bug in this function\nmake the failing test pass\nadd an option to the command\n"
    "change the text in a file\nrun the tests\nformat and lint the project\ncommit, or show the git log\n"
    "move, rename or delete this file\ncreate a new file at src/utils.py\ncount the files, or grep for this name\n"
    "bump the version of a dependency in package.json\nchange the style of the button\nsplit this module in two",
)
TIER = Entry("decisions.tier", "How much reasoning does this task take?")
LIGHT = Entry(
    "decisions.light_task",
    "a look-up or a small, local change\nwhat is the value of this setting\nwhere is this defined\n"
    "how many are there\nfix a typo\nrename a variable\nadd a test for this function",
)
HEAVY = Entry(
    "decisions.heavy_task",
    "long reasoning over many parts\nredesign the architecture of the whole system\n"
    "find the root cause of an intermittent race condition or deadlock\nprove that the algorithm is correct\n"
    "weigh the competing designs against each other and recommend one\nmigrate the entire codebase to another framework",
)
HEAVY_FROM = Entry("decisions.heavy_from", 0.8, within=(0.3, 1))
CRITIC = Entry("decisions.critic", "Could this change alter how the program behaves?")
RISKY = Entry(
    "decisions.risky_change",
    "it changes logic\nfix a bug in the code\nimplement a feature\nchange authentication, permissions or payments\n"
    "alter the database schema\nrefactor a module\nupgrade a dependency\nchange the configuration\nrename a function",
)
HARMLESS = Entry(
    "decisions.harmless_change",
    "it changes only prose or layout\nfix a typo in the README\nreword a comment or docstring\n"
    "update the documentation\nadd an entry to the changelog\nfix whitespace and formatting",
)
SKIP_CRITIC_BELOW = Entry("decisions.skip_critic_below", 0.1)


async def pick_domains(
    decisions: DecisionGateway,
    task: str,
    domains: Mapping[str, str],
    context: CallContext,
    floors: Mapping[str, float] | None = None,
) -> list[str] | None:
    """The few tool domains worth showing for a task, or `None` if there is no answer.

    Missing a needed domain costs more than showing an extra one. `floors` raises the bar for optional ones.
    """
    harness = context.harness
    questions = {
        name: Question.yes_no(
            harness[DOMAIN].format(description=text.partition("\n")[0]), yes=text, no=harness[PLAIN_TASK]
        )
        for name, text in domains.items()
    }
    odds = {name: decision.yes for name, decision in (await _ask(decisions, task, questions, context)).items()}
    if all(yes is None for yes in odds.values()):
        return None
    known = {name: 0.5 if yes is None else yes for name, yes in odds.items()}
    likely = [name for name, yes in known.items() if yes >= (floors or {}).get(name, harness[DOMAIN_FLOOR])]
    return sorted(likely, key=lambda name: -known[name])[:MOST_DOMAINS]


async def pick_one(
    decisions: DecisionGateway,
    state: str,
    instructions: str,
    options: Mapping[str, str],
    floor: float,
    context: CallContext,
) -> str | None:
    """The likeliest option, if its odds reach the floor."""
    decision = (await _ask(decisions, state, {"which": Question.choice(instructions, options)}, context))["which"]
    return decision.choice if decision.choice and decision.odds[decision.choice] >= floor else None


async def looks_hard(decisions: DecisionGateway, task: str, context: CallContext) -> bool:
    """Whether the task seems to need long reasoning. False if there is no answer."""
    question = Question.score(context.harness[TIER], [context.harness[LIGHT], context.harness[HEAVY]])
    score = (await _ask(decisions, task, {"tier": question}, context))["tier"].score
    return score is not None and score >= context.harness[HEAVY_FROM]


async def needs_critic(decisions: DecisionGateway, change: str, context: CallContext) -> bool:
    """Whether a change is worth a model's review. With no answer, it is."""
    question = Question.yes_no(context.harness[CRITIC], yes=context.harness[RISKY], no=context.harness[HARMLESS])
    yes = (await _ask(decisions, change, {"critic": question}, context))["critic"].yes
    return yes is None or yes >= context.harness[SKIP_CRITIC_BELOW]


async def _ask(
    decisions: DecisionGateway, state: str, questions: Mapping[str, Question], context: CallContext
) -> dict[str, Decision]:
    try:
        return await decisions.decide(state, questions, context)
    except DecisionError:
        return dict.fromkeys(questions, Decision())
