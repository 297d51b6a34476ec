# A leaky integrate-and-fire neuron with adaptation. Conductances are in units of the leak.
# Every value is assumed.
equations: |
  dv/dt = (E_L + drive - v - a + g_e*(E_e - v) + g_i*(E_i - v))/tau_m : volt
  dg_e/dt = -g_e/tau_e : 1
  dg_i/dt = -g_i/tau_i : 1
  da/dt = -a/tau_a : volt
threshold: v > v_threshold
reset: |
  v = v_reset
  a += a_jump
initial: {v: v_reset}
parameters:
  E_L: -65*mV
  E_e: 0*mV
  E_i: -80*mV
  v_threshold: -50*mV
  v_reset: -60*mV
  a_jump: 3*mV
  tau_m: 20*ms
decays_ms: {tau_e: 5, tau_i: 10, tau_a: 50}
weight_guess: 1.2
drive_guess_mv: 12
