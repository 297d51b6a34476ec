# The neuron of Izhikevich (2003), with a fast recovery variable, so that its rate follows its input.
equations: |
  dv/dt = (0.04*v**2/mV + 5*v + 140*mV - u + input)/ms : volt
  du/dt = a*(b*v - u) : volt
  input = coupling*(drive + g_e*(E_e - v) + g_i*(E_i - v)) : volt
  dg_e/dt = -g_e/tau_e : 1
  dg_i/dt = -g_i/tau_i : 1
threshold: v > 30*mV
reset: |
  v = -65*mV
  u += d
initial: {v: -65*mV, u: -13*mV}
parameters:
  a: 0.1/ms
  b: 0.2
  d: 8*mV
  coupling: 0.5
  E_e: 0*mV
  E_i: -80*mV
decays_ms: {tau_e: 5, tau_i: 10}
weight_guess: 1.2
drive_guess_mv: 5
