#!lua
-- Read a puzzle's log of lemmas past `request.cursor`, and then add the payload, unless it is empty.
-- Returns the new cursor, which counts the entries ever made, and then the entries read.
-- This has no `allow-oom`, so while Redis is full the processes do not exchange lemmas.

local LIFETIME = 60 -- seconds after the last entry, so that a puzzle which is no longer shared holds none

local claim = claim_of(request.token)
if not claim or claim.unit ~= request.unit then return { request.cursor } end
local _, position = kind_and_position(claim.unit)
local puzzle, log = puzzle_key(claim.run, position), puzzle_key(claim.run, position, 'lemmas')
local entries, own = number_in(puzzle, 'lemma_entries'), next_payload()

local answer = { entries }
-- The cursor is ahead if Redis has lost entries, or if it is from a copy of the puzzle.
for _, entry in ipairs(entries > request.cursor and call('LRANGE', log, request.cursor - entries, -1) or {}) do
  if entry == own then own = '' else table.insert(answer, entry) end -- equal on the retry of a lost reply
end
if own == '' then return answer end

local bytes = #own + (call('RPUSH', log, own) > 1 and number_in(puzzle, 'lemma_bytes') or 0)
while bytes > request.most_bytes do bytes = bytes - #call('LPOP', log) end
call('HSET', puzzle, 'lemma_entries', entries + 1, 'lemma_bytes', bytes)
call('EXPIRE', log, LIFETIME)
answer[1] = entries + 1
return answer
