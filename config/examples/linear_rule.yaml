# A plasticity rule that is linear in the error: dw/dt = eta * theta * r_pre * (r_post - theta).
# It has the form of the inhibitory rule of Vogels et al. (2011), with one trace.
equations: |
  destimate/dt = -estimate/tau1 : Hz
on_spike: estimate += 1/(tau1 - dt)
on_pre: w += eta*theta*(estimate_post - theta)
