#!lua flags=allow-oom
-- The small changes that a client makes to a run. Each does nothing the second time.

local run, key = request.run, run_key(request.run)
if not is_listed(run) then return false end
migrate(run)

if request.feeding then call('HSET', key, 'fed_at', now) end
if request.seal_at == number_in(key, 'submitted') then
  call('HSET', key, 'sealed', 1)
  if request.unchecked then call('HSET', key, 'unchecked', request.unchecked) end
  note_if_finished(run)
end
if request.cancel and not stop_of(run) and not call('HGET', key, 'finished_at') then
  call('HSET', key, 'stop', 'cancelled', 'stopped_at', now)
end
if request.resume and not stop_of(run) then
  call('HDEL', key, 'deadline')
  if request.seconds_allowed then call('HSET', key, 'deadline', now + request.seconds_allowed) end
end
if request.has_grown then call('HDEL', key, 'sealed', 'finished_at') end
if request.delivered then call('HSET', key, 'delivered', request.delivered) end
if request.collector and request.collector == call('HGET', key, 'folder') then
  if request.lease == 0 then
    call('HDEL', key, 'collector_until')
  elseif call('HEXISTS', key, 'collector_until') == 1 then -- a late renewal must not undo the release
    call('HSET', key, 'collector_until', now + request.lease)
  end
end
return 1
