"""jfrw.jar, with a choice of agents."""

load("//tools/build:java.bzl", "java_jar")
load("//tools/package:notices.bzl", "notices")
load("//tools/package:version.bzl", "VERSION")

# For each platform, its folder in the jar. AgentFolder.java finds the same.
AGENT_FOLDERS = {
    "aarch64_glibc": "Linux-aarch64",
    "aarch64_musl": "Linux-aarch64-musl",
    "x86_64_glibc": "Linux-amd64",
    "x86_64_musl": "Linux-amd64-musl",
}

def resources_with_agents(platforms):
    """The jar's resources, for keys of AGENT_FOLDERS."""
    with_musl = any([platform.endswith("musl") for platform in platforms])
    return {
        ":jfrw.pom": "META-INF/maven/jfrw/jfrw/pom.xml",
        "resources/jmh_profilers.txt": "META-INF/services/org.openjdk.jmh.profile.Profiler",
    } | {
        "//tools/carried:agent_" + each: "jfrw/internal/%s/libjfrw_agent.so" % AGENT_FOLDERS[each]
        for each in platforms
    } | {
        label: "META-INF/third-party/" + name
        for name, label in notices(with_musl).items()
    }

def jfrw_jar(name, resources, **kwargs):
    java_jar(
        name = name,
        srcs = native.glob([
            "jfrw/*.java",
            "jfrw/internal/*.java",
        ]),
        compile_deps = ["@java_apis//:jmh-core"],
        manifest = [
            "Automatic-Module-Name: jfrw",
            "Implementation-Version: " + VERSION,
        ],
        resources = resources,
        **kwargs
    )
