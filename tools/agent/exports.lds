{
  global:
    Agent_OnAttach;
    Agent_OnLoad;
  local:
    *;
};
