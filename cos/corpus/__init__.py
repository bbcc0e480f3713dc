"""What people write, read into values: rule files, front matter, globs and cos.toml."""
