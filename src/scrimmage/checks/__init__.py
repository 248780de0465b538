"""Pure judgements of a history: rules and expectations."""
