"""Our addition, not the paper's: an output neuron makes its free activity like its clamped one.

After each sample, an E or I neuron looks at its own spike count, and at whether it was clamped.
"""

STATE = """
w_output_unit : 1 (shared, constant)
drive_per_hz : volt (shared, constant)
scaling_rate : 1 (shared, constant)
spread_rate : 1 (shared, constant)
memory : 1 (shared, constant)
pace : 1
clamped_drive : volt
free_shift : volt
seen_clamped : 1
seen_free : 1
mean_clamped : 1
mean_free : 1
spread_clamped : 1
"""

# Running means of the rate in Hz, and of its distance from the mean. They are plain averages at
# first, and then forget at a rate that falls with the pace of learning.
_REMEMBER = """
rate = spikes/(sample*Hz)
was_clamped = clamped*int(pace > 0)
was_free = (1 - clamped)*int(pace > 0)
seen_clamped = clip(seen_clamped + was_clamped, 0, memory/clip(pace, 0.01, 1))
seen_free = clip(seen_free + was_free, 0, memory)
mean_clamped += was_clamped*(rate - mean_clamped)/clip(seen_clamped, 1, inf)
mean_free += was_free*(rate - mean_free)/clip(seen_free, 1, inf)
deviation = abs(rate - clamped*mean_clamped - (1 - clamped)*mean_free)
spread_clamped += was_clamped*(deviation - spread_clamped)/clip(seen_clamped, 1, inf)
adapting = was_free*pace*int(seen_clamped >= 20)
"""

# Too narrow a spread scales up all input from O, and less drive keeps the mean where it was.
# It stops well short of the limits on scaling, so that the mean can always be put right.
_MATCH_SPREAD = """
too_narrow = adapting*spread_rate*clip((spread_clamped - deviation)/(spread_clamped + 1), -3, 3)
gain = w_output/w_output_unit
room = int((too_narrow < 0 and gain > 0.5) or (too_narrow > 0 and gain < 2))
scaled = w_output*(1 + room*too_narrow)
free_shift -= (scaled/w_output - 1)*(mean_clamped*drive_per_hz - free_shift)
"""

# Too low a rate scales up all input from O.
_SCALE = """
too_slow = adapting*scaling_rate*(mean_clamped - rate)/(mean_clamped + 10)
w_output = clip(scaled*(1 + too_slow), 0.2*w_output_unit, 4*w_output_unit)
"""

AFTER_SAMPLE = _REMEMBER + _MATCH_SPREAD + _SCALE

BEFORE_SAMPLE = """
pace = pace_table(t, unit)
drive = clamped_drive + (1 - clamped)*free_shift
"""
