import click

from strut.base.safe_text import one_line
from strut.cli.options import Group, opened
from strut.cli.output import print_result, table


@click.group("models", cls=Group)
def command() -> None:
    """List, download, choose and unload models.

    Example: strut models use ollama:qwen3:8b
    """


@command.command("list")
def list_models() -> None:
    """List the models in use, and the others that are available.

    Example: strut models list
    """
    with opened() as strut:
        models = strut.models.list()
    sizes = [f"{model.size / 1e9:.1f} GB" if model.size else "" for model in models]
    rows = [
        (model.spec, model.role or "", model.tier, size, model.note) for model, size in zip(models, sizes, strict=True)
    ]
    print_result({"models": models}, table(("MODEL", "ROLE", "TIER", "SIZE", ""), rows))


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
