"""Embeds a page's sources in the command."""

def embedded_page(name, constant, body, main, srcs = []):
    """Makes NAME.cc, which defines `const jfrw::cli::PageSources CONSTANT`.

    The library that compiles it depends on //tools/cli/web. The page gets
    theme.css, then its own styles, and `main` with the modules that it imports.
    embed.sh says which forms of `import` and `export` they may use.

    Args:
      name: the target.
      constant: the C++ name.
      body: a file with the HTML that goes inside <body>.
      main: the module that starts the page.
      srcs: its other modules, and its .css files.
    """
    styles = ["$(location %s)" % src for src in srcs if src.endswith(".css")]
    script = Label("//tools/cli/web:embed.sh")
    native.genrule(
        name = name,
        srcs = depset([body, main] + srcs).to_list() + [Label("//tools/cli/web:sources")],
        outs = [name + ".cc"],
        cmd = "bash $(location %s) %s $(location %s) $(location %s) %s >$@" %
              (script, constant, body, main, " ".join(styles)),
        tools = [script],
    )
