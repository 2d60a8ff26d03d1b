"""The Catch2 cases that --config=asan leaves out of a test that it runs."""

# For each test, the starts of the cases' names, up to any comma or quote.
ASAN_EXCLUSIONS = {
    "//tests/samplers/jvm/hazards:hazards_test": [
        # Its stand-in for a JVM has a static ASan, which the agent cannot reach.
        "a JVM that offers no stacks is refused",
    ],
    "//tests/samplers/jvm/locks:locks_test": [
        # Slow, and the other cases run the same code.
        "a slow lock ranks first",
        "a thousand recordings leave the code cache flat",
        "other tools show every lock",
    ],
    "//tests/samplers/jvm/locks:open_waits_test": [
        # It measures the address space, which ASan reserves in terabytes.
        "a blocked thread keeps no stopped recording",
    ],
    "//tests/samplers/jvm/stacks:stacks_test": [
        # Slow, and the other cases run the same code.
        "at most 1% of real programs",
        "every call in every stack",
    ],
    "//tests/samplers/native:sleeping_test": [
        # ASan's runtime calls pipe2 itself.
        "a sandbox that kills on",
        # Its code hides the size of a realigned frame, so the walker declines.
        "a sleeping thread has the stack that a signal finds",
    ],
    "//tests/tools/agent:agent_test": [
        # Slow, and the other cases run the same code.
        "samples of javac add up",
        "three methods get their shares",
    ],
    "//tests/tools/cli/read:inputs_test": [
        # ASan cannot start under their `ulimit -v`.
        "a pooled string costs the same",
        "a small file that unpacks to a huge chunk",
    ],
    "//tests/tools/preload:preload_test": [
        # They fork while other threads run, and GCC 14's ASan can leave its own
        # locks held in the child.
        "a descendant",
        "descendants record to their own files",
        "short waits add up too",
    ],
}
