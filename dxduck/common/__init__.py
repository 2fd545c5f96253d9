"""What every layer uses: messages, limits, bundled files, safe writes and progress."""
