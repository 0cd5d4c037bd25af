import click

from strut.base.safe_text import one_line
from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table


@click.group("models", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """See, fetch and choose models.

    Example: strut models use ollama:qwen3:8b
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@command.command("list")
@common_options
def list_models(workspace: str | None, as_json: bool) -> None:
    """List the models in use, and the others at hand.

    Example: strut models list
    """
    with opened(workspace) as strut:
        models = strut.models.list()
    if as_json:
        print_json({"models": models})
        return
    sizes = [f"{each.size / 1e9:.1f} GB" if each.size else "" for each in models]
    rows = [(each.spec, each.role or "", each.tier, size, each.note) for each, size in zip(models, sizes, strict=True)]
    print_table([("MODEL", "ROLE", "TIER", "SIZE", ""), *rows])


@command.command()
@click.argument("spec", required=False)
@common_options
def pull(spec: str | None, workspace: str | None, as_json: bool) -> None:
    """Fetch an embedded or Ollama model, by default the main one, and the embedding model.

    Example: strut models pull
    """
    with opened(workspace) as strut:
        pulled = strut.models.pull(spec)
    if as_json:
        print_json({"model": pulled})
    else:
        click.echo(one_line(f"{'The embedding model' if pulled == 'none' else pulled} is ready."))


@command.command()
@click.argument("spec")
@click.option("--cloud", is_flag=True, help="As the model that a turn may escalate to. `none` takes that back.")
@click.option("--project", is_flag=True, help="For this workspace only.")
@common_options
def use(spec: str, cloud: bool, project: bool, workspace: str | None, as_json: bool) -> None:
    """Make SPEC your main model.

    Example: strut models use ollama:qwen3:8b
    """
    with opened(workspace) as strut:
        file = strut.models.use(spec, cloud=cloud, project=project)
    if as_json:
        print_json({"model": spec, "file": str(file)})
    else:
        click.echo(one_line(f"The {'cloud' if cloud else 'main'} model is now {spec}, in {file}."))
