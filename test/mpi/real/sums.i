func work {
  x = span(0, 1, 200000);
  for (i = 0; i < 100; i++) x = sin(x) + mp_rank;
  total = mp_handin(sum(x));
  if (!mp_rank) write, format="total %.6f\n", total;
}
