#!lua flags=allow-oom
-- Take back the units of a stopped run from workers that are dead, or too slow to report.

local GRACE, REVIEW_GRACE = 3, 1.5 -- seconds

local run = request.run
if not is_listed(run) or not stop_of(run) then return end
migrate(run)
local stopped_at = number_in(run_key(run), 'stopped_at')
for token, claim in pairs(claims_on(run)) do
  local grace = kind_and_position(claim.unit) == 'review' and REVIEW_GRACE or GRACE
  local overdue = claim.since < stopped_at and now > stopped_at + grace
  if overdue or tonumber(call('ZSCORE', LEASES, token)) < now then hand_back(token, claim, 0) end
end
