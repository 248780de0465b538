# Claude Code writes a file, and Codex checks it.
set -e

# Claude Code finds the gateway by ANTHROPIC_BASE_URL.
claude --print --append-system-prompt "You are the author." --permission-mode dontAsk --allowedTools=Write \
    "Write a greeting."

# Codex takes its provider only from its file.
mkdir -p ~/.codex
cat >~/.codex/config.toml <<END
developer_instructions = "You are the checker."
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics = {enabled = false}
features = {plugins = false, apps = false}
model_provider = "mine"
model_providers.mine = {name = "mine", base_url = "$OPENAI_BASE_URL", env_key = "OPENAI_API_KEY"}
END
codex exec --skip-git-repo-check --model gpt-5.5 "Check the greeting."
