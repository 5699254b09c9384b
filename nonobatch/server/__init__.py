"""The HTTP server and its browser page.

The server's own process only speaks HTTP and keeps track of runs. A route (`routes/`) checks its
parameters and has a child process call the service layer. `tasks/` is the HTTP that is left to the child:
it reads a body, and makes one.
"""
