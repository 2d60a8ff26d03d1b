"""Lets a repository rule use what pins.txt names."""

def install(ctx, name):
    """Installs an entry of pins.txt unless the cache already has it.

    Args:
      ctx: the repository context.
      name: the entry.

    Returns:
      The absolute path of its folder, as a string.
    """
    script = ctx.path(Label(":install"))
    ctx.watch(Label(":pins.txt"))
    ctx.report_progress("Installing " + name)

    # Shows the script's progress but not the path that it prints.
    command = ["sh", "-c", '"$0" "$1" >prefix', script, name]
    result = ctx.execute(command, quiet = False, timeout = 3600)
    if result.return_code != 0:
        fail("could not install '%s':\n%s" % (name, result.stderr))
    prefix = ctx.read("prefix", watch = "no").strip()

    # Installs again if someone deletes the folder.
    ctx.watch(prefix + "/.installed")
    return prefix

def host_cpu(ctx):
    """The processor of this machine: "x86_64" or "aarch64"."""
    return "aarch64" if ctx.os.arch == "aarch64" else "x86_64"
