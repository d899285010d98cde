# TYPE::PARAMETER gives a value to the calls that leave the parameter out.
greeting::text: Hello from cdist.
