"""Our addition, not the paper's: an output neuron makes its free activity like its clamped one.

After each sample, an E or I neuron looks at its own spike count, and at whether it was clamped.
"""

from hmpipe.model.constants import CONSTANTS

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
seen_clamped = clip(seen_clamped + was_clamped, 0, memory/clip(pace, {slowest_forgetting}, 1))
seen_free = clip(seen_free + was_free, 0, memory)
mean_clamped += was_clamped*(rate - mean_clamped)/clip(seen_clamped, 1, inf)
mean_free += was_free*(rate - mean_free)/clip(seen_free, 1, inf)
deviation = abs(rate - clamped*mean_clamped - (1 - clamped)*mean_free)
spread_clamped += was_clamped*(deviation - spread_clamped)/clip(seen_clamped, 1, inf)
adapting = was_free*pace*int(seen_clamped >= {warm_up_samples})
"""

# Too narrow a spread scales up all input from O, and less drive keeps the mean where it was.
# It stops well short of the limits on scaling, so that the mean can always be put right.
_MATCH_SPREAD = """
spread_error = (spread_clamped - deviation)/(spread_clamped + {spread_floor_hz})
too_narrow = adapting*spread_rate*clip(spread_error, -{largest_spread_error}, {largest_spread_error})
gain = w_output/w_output_unit
may_fall = too_narrow < 0 and gain > {spread_gain_range[0]}
may_rise = too_narrow > 0 and gain < {spread_gain_range[1]}
room = int(may_fall or may_rise)
scaled = w_output*(1 + room*too_narrow)
free_shift -= (scaled/w_output - 1)*(mean_clamped*drive_per_hz - free_shift)
"""

# Too low a rate scales up all input from O.
_SCALE = """
too_slow = adapting*scaling_rate*(mean_clamped - rate)/(mean_clamped + {rate_floor_hz})
w_output = clip(scaled*(1 + too_slow), {gain_range[0]}*w_output_unit, {gain_range[1]}*w_output_unit)
"""

AFTER_SAMPLE = (_REMEMBER + _MATCH_SPREAD + _SCALE).format(**dict(CONSTANTS.homeostasis))

BEFORE_SAMPLE = """
pace = pace_table((input_row + 0.5)*sample, unit)
drive = clamped_drive + (1 - clamped)*free_shift
"""
