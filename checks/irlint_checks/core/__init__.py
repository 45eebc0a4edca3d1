"""What every domain shares: findings, facts, rules, toolchains and hardware."""
