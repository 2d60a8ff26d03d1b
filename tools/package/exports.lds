{
  global:
    jfrw_*;
  local:
    *;
};
