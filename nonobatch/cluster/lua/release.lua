#!lua flags=allow-oom
-- Hand a claimed unit back undone, with strikes against it if its process died. Returns what it was.

local claim = claim_of(request.token)
if not claim then return false end
hand_back(request.token, claim, request.strikes, request.cause)
wake_workers(0)
return claim.unit .. ' of run ' .. claim.run
