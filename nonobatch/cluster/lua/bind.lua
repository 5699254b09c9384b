#!lua flags=allow-oom
-- Lease the collecting of a run to `request.folder`. Returns why not, or 'bound'.
-- The run's own folder is never refused: its file lock already keeps a second collector out.
-- `request.rows` is given by a folder that names this run in its run.json, so that it may have been moved.

local key = run_key(request.run)
if not is_listed(request.run) then return false end

local folder = call('HGET', key, 'folder')
if folder and folder ~= request.folder then
  if not request.rows then return 'elsewhere' end
  if request.rows < number_in(key, 'collected') then return 'behind' end
  if now < number_in(key, 'collector_until') then return 'in use' end
end
migrate(request.run)
call('HSET', key, 'folder', request.folder, 'collector_until', now + request.lease)
return 'bound'
