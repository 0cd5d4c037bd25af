"""mini-swe-agent on one task, with its own prompts for a model that has no tool calls. Runs in the peer's environment."""

import sys

import yaml
from minisweagent import package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.extra.bubblewrap import BubblewrapEnvironment
from minisweagent.models.litellm_textbased_model import LitellmTextbasedModel

address, folder, trajectory, task = sys.argv[1:]
config = yaml.safe_load((package_dir / "config/mini_textbased.yaml").read_text())
config["agent"].pop("mode")
config["model"]["model_kwargs"] |= {
    "api_base": f"{address}/v1",
    "api_key": "none",
    "temperature": 0,
}
model = LitellmTextbasedModel(model_name="openai/embedded", cost_tracking="ignore_errors", **config["model"])
sandbox = BubblewrapEnvironment(cwd=folder, env=config["environment"]["env"] | {"PYTHONDONTWRITEBYTECODE": "1"})
sandbox.config.wrapper_args += ["--unshare-net", "--unshare-pid", "--die-with-parent"]
DefaultAgent(model, sandbox, output_path=trajectory, **config["agent"]).run(task)
