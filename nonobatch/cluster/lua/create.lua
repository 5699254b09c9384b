#!lua
-- Start a run. Unless the caller adds `allow-oom`, a full Redis refuses this before anything is written.

local key = run_key(request.run)
if call('EXISTS', key) == 0 then
  call('HSET', key, 'format', caller_format, 'version', request.version, 'settings', request.settings,
    'timeout', request.timeout, 'max_solutions', request.max_solutions, 'fan_out', request.fan_out,
    'created_at', now, 'fed_at', now, 'submitted', 0, 'done', 0, 'collected', 0)
  if request.name then call('HSET', key, 'name', request.name) end
  if request.folder then call('HSET', key, 'folder', request.folder) end
  if request.seconds_allowed then call('HSET', key, 'deadline', now + request.seconds_allowed) end
  call('ZADD', RUNS, now, request.run)
end
