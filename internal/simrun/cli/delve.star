# Delve runs this as it starts, after a line that sets FILE to the base name of
# the step's source file. The program stops inside the scheduler, a few calls
# below the user's code.

def depth():
    for i, frame in enumerate(stacktrace(-1, 64).Locations):
        if frame.Location.File.endswith("/" + FILE):
            return i
    return None

def command_take(args):
    "Take the step that simrun stopped before, and return to your code."
    for _ in range(64):
        if not depth():
            break
        raw_command("stepOut")
    dlv_command("frame 0")

def main():
    raw_command("continue")
    dlv_command("frame %d" % (depth() or 0))
    print("'print' and 'locals' read this frame. 'take' takes the step; after it, 'next' and 'step' work as usual.")
