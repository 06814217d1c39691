"""What every layer uses: errors, paths, text, threads and TOML."""
