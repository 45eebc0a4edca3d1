"""The project around a file: settings, file discovery, toolchain detection, module loading."""
