-- Spends known amounts of CPU, and prints them in milliseconds. Then it leaks.

local function arithmetic(until_time)
  local sum = 0
  while os.clock() < until_time do
    for i = 1, 2000000 do sum = sum + i % 7 end
  end
end

local function compare(a, b)
  return a < b
end

local function sorting(until_time)
  while os.clock() < until_time do
    local items = {}
    for i = 1, 5000 do items[i] = tostring(i * 7919 % 5003) end
    table.sort(items, compare)
  end
end

-- Each is loaded, run once and collected.
local function plugins(until_time)
  local count = 0
  while os.clock() < until_time do
    count = count + 1
    local plugin = load("local x = 0 for i = 1, 1500000 do x = x + i end", "@app/plugins/p" .. count .. ".lua")
    plugin()
    collectgarbage()
  end
end

local function reject(order)
  error("order " .. order .. " has no address")
end

local function remember(count)
  sessions = {}
  for i = 1, count do sessions[i] = string.rep("x", 1000) end
end

local marks = {os.clock()}
arithmetic(marks[1] + 1.2)
marks[2] = os.clock()
sorting(marks[2] + 0.6)
marks[3] = os.clock()
plugins(marks[3] + 1.0)
marks[4] = os.clock()
for order = 1, 25 do
  pcall(function() reject(order) end)
end
remember(40000)
for i, name in ipairs({"arithmetic", "sorting", "plugins"}) do
  print(name .. "=" .. math.floor((marks[i + 1] - marks[i]) * 1000))
end
