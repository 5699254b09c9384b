#!lua flags=allow-oom
-- The small changes that a client makes to a run. Each does nothing the second time.

local run, key = request.run, run_key(request.run)
if not is_listed(run) then return false end

if request.feeding then call('HSET', key, 'fed_at', now) end
if request.seal_at == number_in(key, 'submitted') then
  call('HSET', key, 'sealed', 1)
  note_if_finished(run)
end
if request.cancel and not stop_of(run) and not call('HGET', key, 'finished_at') then
  call('HSET', key, 'stop', 'cancelled', 'stopped_at', now)
end
if request.seconds_allowed and not stop_of(run) then call('HSET', key, 'deadline', now + request.seconds_allowed) end
if request.folder then call(request.moved and 'HSET' or 'HSETNX', key, 'folder', request.folder) end
return 1
