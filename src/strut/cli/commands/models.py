from typing import TYPE_CHECKING

import click

from strut.base.safe_text import one_line
from strut.cli.options import Group, opened
from strut.cli.output import print_result, table

if TYPE_CHECKING:
    from strut.service.requests.models import ProfileInfo


@click.group("models", cls=Group)
def command() -> None:
    """List, download, choose and unload models.

    Example: strut models use ollama:qwen3:8b
    """


@command.command("list")
def list_models() -> None:
    """List the models in use, with their profiles, and the others that are available.

    Example: strut models list
    """
    with opened() as strut:
        models = strut.models.list()
    sizes = [f"{model.size / 1e9:.1f} GB" if model.size else "" for model in models]
    rows = [
        (model.spec, model.role or "", model.tier, size, model.note) for model, size in zip(models, sizes, strict=True)
    ]
    profiles = [one_line(_profile_line(model.spec, model.profile)) for model in models if model.profile]
    print_result({"models": models}, table(("MODEL", "ROLE", "TIER", "SIZE", ""), rows), *profiles)


def _profile_line(spec: str, profile: "ProfileInfo") -> str:
    window = f"a window of {profile.window:,} tokens" if profile.window else "an unknown window"
    reasoning = f"Reasoning is {profile.reasoning or 'left to the model'}."
    return (
        f"{spec} counts as {profile.size}, with {window}. {reasoning} As an agent it may write {profile.reply_tokens:,} "
        f"tokens at once, and sees {profile.read_characters:,} characters of a file and "
        f"{profile.tool_output_characters:,} of a command's output."
    )


@command.command()
@click.argument("spec", required=False)
def pull(spec: str | None) -> None:
    """Download an embedded or Ollama model (by default your main model), and the encoders.

    Example: strut models pull
    """
    with opened() as strut:
        pulled = strut.models.pull(spec)
    text = "The encoders are ready." if pulled == "none" else one_line(f"{pulled} is ready.")
    print_result({"model": pulled}, text)


@command.command()
@click.argument("spec")
@click.option("--cloud", is_flag=True, help="Set the cloud model that hard turns escalate to. `none` unsets it.")
@click.option("--project", is_flag=True, help="For this workspace only.")
def use(spec: str, cloud: bool, project: bool) -> None:
    """Make SPEC your main model.

    Example: strut models use ollama:qwen3:8b
    """
    with opened() as strut:
        file = strut.models.use(spec, cloud=cloud, project=project)
    text = one_line(f"The {'cloud' if cloud else 'main'} model is now {spec}. Saved in {file}.")
    print_result({"model": spec, "file": str(file)}, text)


@command.command()
def stop() -> None:
    """Unload the embedded model, which otherwise stays in memory for keep_warm_seconds after a command.

    Example: strut models stop
    """
    with opened() as strut:
        stopped = strut.models.stop()
    print_result({"stopped": stopped}, "The model is unloaded." if stopped else "No model was loaded.")
